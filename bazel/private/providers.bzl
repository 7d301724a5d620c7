"""What the rules tell each other, and other rules."""

GpuLibraryInfo = provider(
    doc = "What a library built.",
    fields = {
        "images": "A dict from file name to File: cubins, PTX, code objects, SPIR-V, or a host library.",
        "manifest": "The File manifest.json.",
    },
)

GpuSourcesInfo = provider(
    doc = "What a library's dependents compile against and link.",
    fields = {
        "files": "A depset of the Files that may be included.",
        "header_libraries": "A depset of each one's name and tree.",
        "include_dirs": "A depset of paths in a step's directory.",
        "parts": "A depset of each library's `rule`, `label`, `settings` (JSON), `units` and `tools`.",
    },
)
