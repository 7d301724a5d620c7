hip_library(name="negate", output="shared", platform="nvidia")
