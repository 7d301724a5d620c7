// The device side of HIP, as AMD ships it for hipRTC: one header that needs no C++ library.
#pragma once

#define __HIPCC_RTC__ 1
#define __HIP_PLATFORM_AMD__ 1
#define HIP_ENABLE_WARP_SYNC_BUILTINS 1
#include <hiprtc_runtime.h>

#include "../../launch.h"
#include "hip_runtime_api.h"

#ifndef hipThreadIdx_x
#include "../../indices.h"
#endif
