"""What is known of other people's toolchains and libraries, as data: one file each."""
