# Makes unit.a with the tools in $0. Linked after an older shared C++ runtime, it gives only what
# that one lacks. It must not bring standard streams of its own, so they are taken out. GCC 13 and
# later leave starting them to the runtime, which an older one does only when it is asked.

set -e
"$0/objcopy" -D --strip-debug "$("$0/g++" -print-file-name=libstdc++.a)" unit.a
"$0/ar" dD unit.a ios_init.o globals_io.o
printf '%s\n' '#include <ios>' \
  'static std::ios_base::Init streams __attribute__((init_priority(101)));' \
  'namespace std { void ios_base_library_init() {} }' >streams.cc
"$0/g++" -no-canonical-prefixes -O2 -fPIC -c streams.cc
"$0/ar" rsD unit.a streams.o
