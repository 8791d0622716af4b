"""String, n-gram and classical ML ops beside ONNX Runtime, and packed weights beside ONNX's reference."""

import itertools

import numpy as np
import pytest
from differential import Case, check, check_shapes, fold_cases, sample
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

ML = {"domain": "ai.onnx.ml"}


@pytest.fixture
def rng():
    return np.random.default_rng(13)


def words(rng, letters, shape, longest=5):
    texts = [
        "".join(rng.choice(list(letters), rng.integers(longest + 1))) for _ in range(int(np.prod(shape)))
    ]
    return np.array(texts, object).reshape(shape)


def strings(rng):
    for left, right in (((), ()), ((2, 1), (3,)), ((0,), (1,))):
        yield Case("StringConcat", [words(rng, "aé ", left), words(rng, "bß", right)])
    for delimiter, most, _ in itertools.product(("", ",", "a,"), (None, 0, 1, 2), range(4)):
        x = words(rng, "aa, ", (2, 1), 9)
        yield Case("StringSplit", [x], {"delimiter": delimiter, "maxsplit": most}, outputs=2, may_stay=True)
    for shape, stopwords in itertools.product(((9,), (1, 4)), (None, ["a", "B", ""])):
        yield Case(
            "StringNormalizer",
            [words(rng, "aAbB", shape, 1)],
            {"is_case_sensitive": 1, "stopwords": stopwords},
        )


def patterns(rng):
    pieces = ["a", "b", ".", "[ab]", "[^a]", "[]1-9-]", r"\w", r"\D", r"\s", r"\b", r"\B", "^", "$", r"\-"]

    def pattern(depth):
        if depth == 0:
            return str(rng.choice(pieces))
        forms = [
            "{0}{1}",
            "{0}{1}",
            "(?:{0}|{1})",
            "({0})*",
            "({0})+?{1}",
            "({0}|){{1,2}}",
            "({0}){{2,}}",
            "({0})?{1}",
        ]
        return str(rng.choice(forms)).format(pattern(depth - 1), pattern(depth - 1))

    for depth in (1, 2, 3) * 40:
        yield Case("RegexFullMatch", [words(rng, "aab1- \n", 60, 4)], {"pattern": pattern(depth)})
    for rare in ("(?i)a+", r"\pL*", "[[:alpha:]]", "a{01}", "(?P<name>a)b?", "(?s).."):
        yield Case("RegexFullMatch", [words(rng, "aAb1\n", 60, 2)], {"pattern": rare})
    for wide in ("é+", "..", "[^é]ß?", r"\w*"):
        yield Case("RegexFullMatch", [words(rng, "aéß", 60, 2)], {"pattern": wide})


def ngrams(rng):
    pool = [0, 1, 2, 0, 1, 1, 1, 2, 0, 0, 1, 2]
    for mode, (shortest, longest), skip, shape in itertools.product(
        ("TF", "IDF", "TFIDF"), ((1, 1), (1, 3), (2, 3)), (0, 2), ((12,), (2, 9))
    ):
        attributes = {
            "mode": mode,
            "min_gram_length": shortest,
            "max_gram_length": longest,
            "max_skip_count": skip,
        }
        attributes |= {"ngram_counts": [0, 3, 9], "ngram_indexes": list(range(7))}
        x = rng.integers(0, 4, shape)
        weights = {"pool_int64s": pool, "weights": rng.random(7).tolist()}
        yield Case("TfIdfVectorizer", [x], attributes | weights, rtol=1e-6)
        shuffled = {"pool_strings": list(map(str, pool)), "ngram_indexes": rng.permutation(9)[:7].tolist()}
        yield Case("TfIdfVectorizer", [x.astype(str).astype(object)], attributes | shuffled)


def tables(rng):
    x = sample(rng, np.float32, (6, 3))
    yield Case("ArrayFeatureExtractor", [x, np.int64([[2, 0], [0, 1]])], **ML)
    yield Case("ArrayFeatureExtractor", [x[0], np.int64([2, 0])], **ML)
    yield Case("Binarizer", [x], {"threshold": 0.5}, **ML)
    labels = {"keys_floats": [0.0, np.nan, 2.0], "values_strings": ["zero", "nan", "two"]}
    for version in (2, 4):
        yield Case("LabelEncoder", [np.float32([-0.0, 2, np.nan, 5])], labels, domain_version=version, **ML)
    labels = {"keys_strings": ["a", ""], "values_int64s": [2**62 + 1, 3], "default_int64": 9}
    yield Case("LabelEncoder", [words(rng, "ab", (3, 4), 1)], labels, domain_version=2, **ML)
    x = np.vstack([x, np.float32([[np.nan, 0.5, 0], [0, 0.5, 0]])])
    for aggregate, mode in itertools.product(range(4), range(6)):
        trees = {
            "tree_roots": [0, 2],
            "nodes_modes": numpy_helper.from_array(np.uint8([mode] * 3)),
            "nodes_featureids": [0, 1, 1],
            "nodes_splits": numpy_helper.from_array(np.float32([0, 0.5, 0.5])),
            "nodes_missing_value_tracks_true": [aggregate % 2, 0, 0],
            "nodes_truenodeids": [1, 1, 3],
            "nodes_trueleafs": [0, 1, 1],
            "nodes_falsenodeids": [0, 2, 4],
            "nodes_falseleafs": [1, 1, 1],
            "leaf_targetids": [0, 1, 0, 0, 1],
            "leaf_weights": numpy_helper.from_array(sample(rng, np.float32, 5)),
        }
        trees |= {"n_targets": 2, "aggregate_function": aggregate}
        yield Case("TreeEnsemble", [x], trees, rtol=1e-5, domain_version=5, **ML)


@pytest.mark.parametrize("family", [strings, patterns, ngrams, tables])
def test_values_are_the_runtimes(onnxfold, rng, family):
    check(onnxfold, family(rng))


@pytest.mark.parametrize("family", [strings, ngrams, tables])
def test_proven_shapes_are_the_runtimes(onnxfold, rng, family):
    check_shapes(onnxfold, family(rng))


def test_patterns_that_are_invalid_or_rest_on_unicode_tables_stay(onnxfold):
    unsure = ["(?i)é", "(?si:é)", r"\pL", r"[\P{Greek}]", "a**", "(a", "a)", "(a{999}){999}"]
    cases = [Case("RegexFullMatch", [np.array(["É"], object)], {"pattern": p}) for p in unsure]
    assert fold_cases(onnxfold, cases) == [None] * len(cases)


BLOCK_BYTES = {
    32: {"q4_0": 18, "q4_1": 20, "q5_0": 22, "q5_1": 24, "q8_0": 34, "q8_1": 36, "iq4_nl": 18, "mxfp4": 17},
    64: {"nvfp4": 36, "q2_0": 18},
    128: {"q1_0": 18},
    256: {
        "q2_k": 84,
        "q3_k": 110,
        "q4_k": 144,
        "q5_k": 176,
        "q6_k": 210,
        "q8_k": 292,
        "iq4_xs": 136,
        "tq1_0": 54,
        "tq2_0": 66,
    },
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_packed_blocks_decode_as_in_onnx(onnxfold, rng):
    cases = []
    for elements, formats in BLOCK_BYTES.items():
        for name, size in formats.items():
            blocks = rng.integers(0, 256, (256, size), np.uint8)
            blocks[:, 0] = np.arange(256)
            attributes = {"format": f"gguf:{name}", "shape": [256, elements]}
            cases.append(Case("DequantizePacked", [blocks.ravel()], attributes, 29))
    for case, got in zip(cases, fold_cases(onnxfold, cases), strict=True):
        node = helper.make_node(case.op, ["x"], ["y"], **case.attributes)
        (wanted,) = ReferenceEvaluator(node).run(None, {"x": case.inputs[0]})
        np.testing.assert_array_equal(got, wanted, case.attributes["format"])
