import { NUMPY } from "./numpy.ts";
import { RESULT_FD } from "./protocol.ts";

/** Runs once in the interpreter, before its memory is saved. `run` then calls one program on one input. */
export const DRIVER = `
import __future__, ast, importlib.util, inspect, io, json, os, sys, warnings, zipfile

# Imported ahead, since whatever a program imports is forgotten after it.
import bisect, collections, contextlib, copy, functools, heapq, itertools, math, operator, random, re, string, typing

BRIDGES = ("js", "pyodide", "pyodide_js", "_pyodide", "_pyodide_core", "ctypes", "_ctypes")
HARNESS = re.compile(r"_*(test|check|verify|validate|evaluate|run_|main|demo|print|show|display|format_)")
HARNESS_PARAMETER = re.compile(r"pairs|examples|(test_?)?cases|tests|func|fn")
SOLUTION = re.compile(r"transform|sol[uv]|rule|pattern|apply")
MAX_MESSAGE = 200


class Library:
    """Imports the standard library from memory, so that programs need no file system at all."""

    def __init__(self, path):
        with open(path, "rb") as file:
            self.archive = zipfile.ZipFile(io.BytesIO(file.read()))
        self.names = set(self.archive.namelist())

    def find_spec(self, name, path=None, target=None):
        stem = name.replace(".", "/")
        for file, is_package in ((stem + "/__init__.py", True), (stem + ".py", False)):
            if file in self.names:
                return importlib.util.spec_from_loader(name, self, origin=file, is_package=is_package)

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        file = module.__spec__.origin
        exec(compile(self.archive.read(file), file, "exec"), module.__dict__)


def takes_one_argument(function):
    try:
        inspect.signature(function).bind(None)
        return True
    except (TypeError, ValueError):
        return False


def definitions(statement):
    """The functions, named lambdas and methods that a statement defines, as (class or None, name, node)."""
    if isinstance(statement, ast.FunctionDef):
        yield None, statement.name, statement
    elif isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Lambda):
        yield None, getattr(statement.targets[0], "id", ""), statement.value
    elif isinstance(statement, ast.ClassDef):
        for member in statement.body:
            if isinstance(member, ast.FunctionDef) and not member.name.startswith("__"):
                yield statement.name, member.name, member


def is_truth_value(node):
    return (
        isinstance(node, ast.Compare)
        or isinstance(getattr(node, "op", None), ast.Not)
        or isinstance(node, ast.Constant) and isinstance(node.value, (bool, type(None)))
        or isinstance(node, ast.BoolOp) and all(map(is_truth_value, node.values))
        or isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("all", "any")
    )


def results(node):
    if isinstance(node, ast.Lambda):
        return [node.body]
    return [one.value for one in ast.walk(node) if isinstance(one, ast.Return) and one.value]


def is_harness(name, node):
    parameters = [one.arg for one in node.args.args]
    return bool(HARNESS.match(name)) or not results(node) or any(map(HARNESS_PARAMETER.fullmatch, parameters))


class WithoutUnusedImports(ast.NodeTransformer):
    def __init__(self, tree):
        self.used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} | {"*"}

    def visit_Import(self, node):
        node.names = [one for one in node.names if (one.asname or one.name.partition(".")[0]) in self.used]
        return node if node.names else ast.copy_location(ast.Pass(), node)

    visit_ImportFrom = visit_Import


@functools.cache
def prepare(code):
    tree = ast.parse(code, "<program>")
    body = WithoutUnusedImports(tree).visit(tree).body
    functions = {}
    needed = 0
    for at, statement in enumerate(body):
        for owner, name, node in definitions(statement):
            functions.pop(name, None)
            mentions = {getattr(one, "id", None) or getattr(one, "attr", None) for one in ast.walk(node)} - {name}
            functions[name] = owner, mentions, is_harness(name, node), all(map(is_truth_value, results(node)))
            needed = needed if functions[name][2] and needed else at + 1
    # Annotations are not evaluated, so that List[int] needs no import.
    flags = __future__.annotations.compiler_flag
    statements = [(one, compile(ast.Module([one], []), "<program>", "exec", flags)) for one in body]
    return statements, needed, functions


def solution(scope, functions):
    """Of the functions of one argument, the last that is no test, no helper of another and no mere predicate."""
    callables = {}
    for name, (owner, *_) in functions.items():
        if not owner:
            callables[name] = scope.get(name)
        elif owner in scope:
            with contextlib.suppress(TypeError, AttributeError):
                callables[name] = getattr(scope[owner](), name)
    candidates = [name for name in callables if takes_one_argument(callables[name])]
    if not candidates:
        raise TypeError("the program defines no function of one argument")
    candidates = [name for name in candidates if not functions[name][2]] or candidates
    reached, pending = set(), list(candidates)
    while pending:
        found = (functions[pending.pop()][1] & functions.keys()) - reached
        reached |= found
        pending += found
    for is_preferred in (lambda name: name not in reached, lambda name: not functions[name][3], SOLUTION.search):
        candidates = list(filter(is_preferred, candidates)) or candidates
    return callables[candidates[-1]]


def call(code, argument):
    statements, needed, functions = prepare(code)
    scope = {"__name__": "program"}
    missing = {}
    for at, (node, statement) in enumerate(statements):
        try:
            exec(statement, scope)
        except (Exception, SystemExit) as error:
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                missing |= {one.asname or one.name.partition(".")[0]: error for one in node.names}
            # An assert, a call or whatever follows the last definition is a demonstration.
            elif at < needed and not isinstance(node, (ast.Assert, ast.Expr)):
                raise
    lacked = sys.modules["numpy"]._lacked
    lacked.clear()
    try:
        result = solution(scope, functions)(argument)
    except NameError as error:
        raise missing.get(error.name, error) from None
    if lacked:
        raise lacked[0]
    return result


def as_json(value):
    if isinstance(value, sys.modules["numpy"].ndarray):
        return value.tolist()
    raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")


def run(job, dumps=json.dumps, loads=json.loads, write=os.write):
    code, argument = loads(job)
    try:
        result = dumps({"value": call(code, argument)}, allow_nan=False, default=as_json)
    except BaseException as error:
        result = dumps({"error": f"{type(error).__name__}: {error}".removesuffix(": ")[:MAX_MESSAGE]})
    write(${RESULT_FD}, result.encode())


sys.meta_path[:] = [
    importlib.machinery.BuiltinImporter,
    importlib.machinery.FrozenImporter,
    Library(next(path for path in sys.path if path.endswith(".zip"))),
]
for name in list(sys.modules):
    if name.partition(".")[0] in BRIDGES:
        del sys.modules[name]
sys.modules.update(dict.fromkeys(BRIDGES))
sys.modules["program"] = type(sys)("program")
sys.modules["numpy"] = type(sys)("numpy")
exec(${JSON.stringify(NUMPY)}, vars(sys.modules["numpy"]))
sys.stdin = io.StringIO()
sys.stdout.reconfigure(write_through=True)
os.environ.clear()
warnings.simplefilter("ignore")
random.seed(0)
`;
