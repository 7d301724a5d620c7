# Joins its files into the file `made`, since the toolchain has no `cat`. Reading whole files as
# records is several times faster than reading lines.

BEGIN { RS = "\001" } { printf "%s%s", (FNR > 1 ? RS : ""), $0 > made }
