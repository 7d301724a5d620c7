"""Every Pants name that differs between releases. Nothing else may import one."""

from pants.base.exceptions import BackendConfigurationError
from pants.version import PANTS_SEMVER, VERSION

_RELEASE = PANTS_SEMVER.release[:2]

if _RELEASE == (2, 17):
    from pants_gpu.compat.legacy import *  # noqa: F403
elif _RELEASE >= (2, 30):
    from pants_gpu.compat.modern import *  # type: ignore[no-redef, assignment]  # noqa: F403
else:
    raise BackendConfigurationError(
        f"pants-gpu needs Pants 2.30 or later (or 2.17), and this is {VERSION}. "
        "Change `[GLOBAL].pants_version`."
    )
