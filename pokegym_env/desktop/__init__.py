"""Any game in a window, played through real key presses, screen capture and its process's memory."""
