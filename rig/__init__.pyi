from .errors import UserError as UserError
from .session.reader import Session as Session
from .session.reader import open_session as open_session
