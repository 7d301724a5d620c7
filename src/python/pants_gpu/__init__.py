"""The Pants plugin. docs/architecture.md says what each folder is for, and how they fit."""
