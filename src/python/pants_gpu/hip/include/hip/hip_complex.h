#pragma once

#include <cuComplex.h>

#include "nvidia_detail/complex_names.h"
