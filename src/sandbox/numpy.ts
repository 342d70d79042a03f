/**
 * What `import numpy` gives: the flat, read-only arrays of integers that models use on lists. NumPy itself is not part
 * of Pyodide's package. Whatever is here behaves as NumPy does, and anything else raises an error that says so.
 */
export const NUMPY = `
import builtins, itertools, operator


def __getattr__(name):
    raise AttributeError(f"only a part of NumPy is available here, and not {name}")


class ndarray:
    def __init__(self, values):
        self._values = list(values)
        if not builtins.all(isinstance(value, int) for value in self._values):
            raise TypeError("only flat arrays of integers are available here")
        self.size, self.shape = len(self._values), (len(self._values),)

    def __getitem__(self, index):
        if isinstance(index, slice):
            return ndarray(self._values[index])
        if isinstance(index, int):
            return self._values[index]
        index = ndarray(index)
        if index.size and builtins.all(isinstance(one, bool) for one in index):
            return ndarray(value for value, kept in zip(self, index, strict=True) if kept)
        return ndarray(self._values[at] for at in index)

    def __bool__(self):
        if self.size != 1:
            raise ValueError("the truth value of an array is ambiguous")
        return bool(self._values[0])

    __getattr__ = lambda self, name: __getattr__(name)
    __len__ = lambda self: self.size
    __iter__ = lambda self: iter(self._values)
    tolist = lambda self: list(self._values)
    copy = lambda self: ndarray(self)
    sum = lambda self: builtins.sum(self)
    max = lambda self: builtins.max(self)
    min = lambda self: builtins.min(self)
    argmax = lambda self: self._values.index(self.max())
    argmin = lambda self: self._values.index(self.min())
    cumsum = lambda self: ndarray(itertools.accumulate(map(int, self)))


def _paired(operation, left, right):
    left, right = (one.tolist() if isinstance(one, ndarray) else one for one in (left, right))
    left, right = ([one] if isinstance(one, int) else one for one in (left, right))
    left, right = (left * len(right) if len(left) == 1 else left), (right * len(left) if len(right) == 1 else right)
    pairs = list(zip(left, right, strict=True))
    if operation in (operator.add, operator.sub, operator.mul) and builtins.any({type(a), type(b)} == {bool} for a, b in pairs):
        raise TypeError("arithmetic on two arrays of truth values is not available here")
    return ndarray(operation(a, b) for a, b in pairs)


for _name in "add sub mul floordiv mod and or eq ne lt le gt ge".split():
    _operation = getattr(operator, f"__{_name}__")
    setattr(ndarray, f"__{_name}__", lambda self, other, do=_operation: _paired(do, self, other))
    setattr(ndarray, f"__r{_name}__", lambda self, other, do=_operation: _paired(do, other, self))
for _name in "sum max min argmax argmin cumsum".split():
    globals()[_name] = lambda values, name=_name: getattr(ndarray(values), name)()

_listed = lambda values: [values] if isinstance(values, int) else list(values)
array = asarray = ndarray
arange = lambda *bounds: ndarray(range(*bounds))
sort = lambda values: ndarray(sorted(values))
flip = lambda values: ndarray(values)[::-1]
unique = lambda values: ndarray(sorted(set(values)))
diff = lambda values: ndarray(values)[1:] - ndarray(values)[:-1]
concatenate = lambda parts: ndarray(itertools.chain(*parts))
append = lambda values, more: concatenate([values, _listed(more)])
tile = lambda values, times: ndarray(_listed(values) * _count(times))
repeat = lambda values, times: concatenate([value] * _count(times) for value in _listed(values))
roll = lambda values, by: ndarray(values[(at - by) % len(values)] for at in range(len(values)))


def _count(times):
    if times < 0:
        raise ValueError("negative dimensions are not allowed")
    return times


def delete(values, where):
    gone = set(arange(len(values))[where if isinstance(where, slice) else _listed(where)])
    return ndarray(value for at, value in enumerate(values) if at not in gone)
`;
