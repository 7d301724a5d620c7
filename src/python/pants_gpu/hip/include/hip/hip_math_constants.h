#pragma once

#include <math_constants.h>

#include "nvidia_detail/constants_names.h"
