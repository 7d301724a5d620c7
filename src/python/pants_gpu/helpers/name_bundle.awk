# Writes unit.s, which holds unit.hipfb. Each host object of relocatable HIP code asks for the
# linked code objects under a name of its own. The variable `nm` is a command that lists those
# names.

BEGIN {
    while ((nm | getline) > 0) {
        if ($1 != "U" || $2 in seen) continue
        seen[$2]
        label = ".globl " $2 "\n.hidden " $2 "\n" $2 ":\n"
        if ($2 ~ /^__hip_fatbin/) bundles = bundles label
        if ($2 ~ /^__hip_gpubin_handle/) handles = handles label
    }
    print ".section .hip_fatbin,\"a\"\n.p2align 12\n" bundles ".incbin \"unit.hipfb\"" > "unit.s"
    print ".bss\n.p2align 3\n" handles ".zero 8\n.section .note.GNU-stack,\"\"" > "unit.s"
}
