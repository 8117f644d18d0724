# The window: the executable dimscope-window.
