#pragma once

#include <nvrtc.h>

#include "nvidia_detail/rtc_names.h"

// The driver takes PTX wherever it takes machine code.
#define hiprtcGetCode nvrtcGetPTX
#define hiprtcGetCodeSize nvrtcGetPTXSize
