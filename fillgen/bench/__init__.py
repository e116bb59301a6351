"""Times generated code beside its peers, in turn and on the same memory."""
