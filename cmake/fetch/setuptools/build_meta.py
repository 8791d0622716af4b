"""The one hook that `pip download` calls, answered from the metadata that the archive holds."""

import email
import shutil
import sys
from pathlib import Path


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: object = None) -> str:
    name = email.message_from_bytes(Path("PKG-INFO").read_bytes())["Name"]
    folder = Path(metadata_directory, f"{name.replace('-', '_')}.dist-info")
    folder.mkdir()
    shutil.copy("PKG-INFO", folder / "METADATA")
    return folder.name


# The name under which pip looks for the backend of an archive that names none.
__legacy__ = sys.modules[__name__]
