# Reads the launch stubs that cicc writes, and writes them to unit.stub without the two things that
# follow the kernels' bodies: line markers or blank lines, and the number of a temporary.

/^# [0-9]+( "|$)/ || !NF { next }
/^static void __nv_cudaEntityRegisterCallback\(/ { gsub(/__T[0-9]+/, "__T0") }
{ print > "unit.stub" }
