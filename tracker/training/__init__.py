"""The recipe for the shipped detector. Needs the `train` extra; nothing else imports PyTorch."""

import os
import tempfile
from pathlib import Path

# Ultralytics reads these on import. They keep it off the network and out of the user's own settings.
_config = Path(tempfile.gettempdir()) / "shoalrig-ultralytics"
_config.mkdir(exist_ok=True)
os.environ.update(
    YOLO_OFFLINE="1", YOLO_AUTOINSTALL="false", ULTRALYTICS_SAFE_LOAD="1", YOLO_CONFIG_DIR=str(_config)
)
