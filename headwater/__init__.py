"""Where each number came from, why it changed, and what breaks if you touch it."""
