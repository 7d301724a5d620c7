#include <string>

int on_the_host(int n) { return std::stoi(std::to_string(n) + "0"); }
