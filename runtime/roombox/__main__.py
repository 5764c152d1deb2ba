"""`python -m roombox`, which is how torchrun starts it."""

import sys

from roombox.commands.main import main

sys.exit(main())
