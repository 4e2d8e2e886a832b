# Each file in python/ext has its stub in _stubs. A stub may re-export another with `import *`.
from ._stubs.blocks import *
from ._stubs.boundary import *
from ._stubs.chunking import *
from ._stubs.context import *
from ._stubs.elementwise import *
from ._stubs.indexing import *
from ._stubs.packed import *
from ._stubs.padding import *
from ._stubs.sampling import *
from ._stubs.select import *
from ._stubs.tensor import *

__version__: str
