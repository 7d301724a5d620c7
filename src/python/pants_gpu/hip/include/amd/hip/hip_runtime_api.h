#include "../../amd_host/hip/hip_runtime_api.h"
