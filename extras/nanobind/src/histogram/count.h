#pragma once

#include <string>
#include <vector>

// How often each byte is in the text. It throws if the GPU cannot be used.
std::vector<unsigned> count_on_gpu(const std::string& text);
