"""What a server is given at boot.

One changed byte of user data replaces a server, so all that this package writes is a stored format.
"""

from .assembly import UserData, user_data_for
from .mounts import mount_points

__all__ = ["UserData", "mount_points", "user_data_for"]
