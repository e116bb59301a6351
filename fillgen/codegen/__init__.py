"""From a spec to source code: finds the templates, chooses one, and renders it."""
