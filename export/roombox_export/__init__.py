"""Making roombox's models: data, training, evaluation and export."""

import roombox  # noqa: F401 - turns telemetry off before timm or torch can load the libraries that send it.
