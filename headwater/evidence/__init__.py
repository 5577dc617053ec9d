"""A report as a signed PDF with its data attached, and the checks that a recipient can make."""

import warnings

# Importing pyHanko warns of an algorithm that Headwater never uses.
warnings.filterwarnings("ignore", "DSA is deprecated", module="pyhanko")
