from .findings import Finding as Finding
from .findings import InputError as InputError
