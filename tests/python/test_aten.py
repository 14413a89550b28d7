"""Each ATen lowering against eager, a line each."""

import pytest
import torch
from checks import assert_matches_eager, compiled
from torch import nn
from torch.nn import functional as F


def cases(**named):
    return pytest.mark.parametrize("function", named.values(), ids=named.keys())


def each(x, names):
    return [getattr(torch, name)(x) for name in names.split()]


each_float = pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)


@pytest.mark.parametrize(
    ("dtype", "dynamic"),
    [(torch.float32, False), (torch.bfloat16, False), (torch.float32, True)],
    ids=["f32", "bf16", "symbolic"],
)
@cases(
    arithmetic=lambda x, y: (x + y, x - 2, x * y, x / y, 3 / x, 1 - x, torch.add(x, y, alpha=2)),
    rounding=lambda x, y: each(x * 4, "floor ceil round trunc sign abs neg"),
    exponentials=lambda x, y: each(x, "exp expm1 sigmoid tanh erf sin cos"),
    logarithms=lambda x, y: each(x, "log log2 log10 log1p sqrt rsqrt reciprocal"),
    trigonometry=lambda x, y: each(
        x, "acos acosh asin asinh atan atanh cosh sinh erfc lgamma exp2"
    ),
    special=lambda x, y: (
        *each(x * 12, "i0 digamma"),
        (x / 4).erfinv(),
        torch.special.i1e(x * 30),
        torch.special.ndtri(x.float().exp() ** -9),
    ),
    representation=lambda x, y: (
        x.copysign(y),
        x.nextafter(y),
        x.hypot(y),
        x.signbit(),
        x.angle(),
        x.log().fmax(y),
        *x.frexp(),
    ),
    powers=lambda x, y: (x**2, x**3, x**0.5, x**-1, x**-2, x.abs() ** 1.7, 2**x, x.abs() ** y),
    remainders=lambda x, y: (x % y, x.fmod(y), x % -0.75, x.float() // y.float()),
    comparisons=lambda x, y: (x < y, x >= 0.3, x == x, x != y, (x / 0).isinf(), x.log().isnan()),
    choices=lambda x, y: (
        torch.where(x > 0, x, y),
        x.clamp(-0.5, 0.5),
        x.maximum(y),
        x.clamp_min(y),
    ),
    activations=lambda x, y: (F.gelu(x), F.gelu(x, approximate="tanh"), F.silu(x), F.relu(x)),
    hard_activations=lambda x, y: (
        F.relu6(x * 5),
        F.hardswish(x),
        F.hardsigmoid(x),
        F.leaky_relu(x),
    ),
    casts=lambda x, y: (x.double(), (x * 200).to(torch.uint8), x.bool(), x.half(), (x * 9).long()),
    creation=lambda x, y: (x.new_full((2, 3), 7), torch.arange(3, 9, 0.5), x.tril(1), torch.eye(5)),
    views=lambda x, y: (
        x.permute(2, 0, 1).reshape(-1, 6) * 2,
        x[1, -3:, 2::5] * 2,
        x.mT.contiguous(),
    ),
    joins=lambda x, y: (torch.cat([x, x * 2, x[..., :1]], -1), torch.stack([y, -y], 1)),
    splits=lambda x, y: [part * 2 for part in x.split([3, 0, 34], -1)],
    repeats=lambda x, y: (x.repeat(2, 1, 1, 2), y.expand(3, -1) * 2, x.flip(0, 2)),
    pads=lambda x, y: (F.pad(x, (1, 2, 0, 3), value=0.5), F.pad(x, (-2, 1))),
    mirrors=lambda x, y: (
        F.pad(x, (3, 2, 0, 5), mode="reflect"),
        F.pad(x, (-2, 4), mode="reflect"),
        x.roll((2, -40), (1, 2)),
        x.roll(5),
    ),
    windows=lambda x, y: (
        x.unfold(2, 5, 3) * 2,
        x.diagonal(-2, 2, 1) * 2,
        x.diagonal_scatter(-x[..., 0], 3, 1, 2),
    ),
    strides=lambda x, y: (
        (x + 1).as_strided((3, 9), (40, 2), 5) * 2,
        (x + 1).as_strided_scatter(y[:9], (9,), (7,)),
    ),
    order=lambda x, y: (
        *x.sort(stable=True),
        *x.round().sort(dim=1, descending=True, stable=True),
        *x.median(-1),
        x.median(),
        *x.round().cummax(2),
    ),
    scatters=lambda x, y: (
        x.slice_scatter(x[..., :12] * 2, 2, 1, 36, 3),
        x.select_scatter(x[0] * 2, 0, -1),
    ),
    sums=lambda x, y: (
        x.sum(),
        x.sum(1),
        x.mean((0, 2), keepdim=True),
        x.mean(),
        x[..., :3].prod(-1),
    ),
    extremes=lambda x, y: (
        x.max(),
        x.amin((0, 1)),
        *x.max(-1),
        x.argmin(),
        x.log().argmax(1, True),
    ),
    logic=lambda x, y: ((x > 2).any(-1), (x > -2).all(1), (x > 0) & ~(y > 0), (x > 0).sum()),
    statistics=lambda x, y: (x.var(-1), *torch.var_mean(x, (0, 1), correction=0), x.std()),
    scans=lambda x, y: (
        x.float().cumsum(-1),
        x.float().cumsum(0),
        x.float().cumprod(1),
        (x > 0).cumsum(2),
    ),
    softmaxes=lambda x, y: (x.softmax(-1), x.softmax(0), (x * 50).softmax(1), x.log_softmax(-1)),
    norms=lambda x, y: (
        F.layer_norm(x, (37,), y, -y),
        F.layer_norm(x, (6, 37)),
        F.rms_norm(x, (37,), y),
    ),
    group_norm=lambda x, y: F.group_norm(x, 3, y[:6], y[6:12]),
    products=lambda x, y: (x @ x.mT, x @ y, y @ y, F.linear(x, x[0], y[:6])),
    scaled_products=lambda x, y: torch.baddbmm(y[:6], x, x.mT, beta=0.5, alpha=2),
)
def test_floats(function, dtype, dynamic):
    x, y = torch.randn(2, 6, 37, dtype=dtype), torch.randn(37, dtype=dtype)
    assert_matches_eager(function, x, y, dynamic=dynamic)


def test_extremes_of_special_values(each_isa):
    x = torch.tensor([[-0.0, -0.0], [-torch.inf, -3], [-torch.nan, 1], [torch.inf, torch.nan]])
    assert_matches_eager(lambda x: (x.amax(1), x.amin(1), 1 / x.amax(1)), x.repeat(1, 20))


@cases(
    arithmetic=lambda a, b: (a + b, a * b, a - 2**40, -a, a.abs(), a.sign(), b**2, a.maximum(b)),
    division=lambda a, b: (
        a // b,
        a % b,
        a.fmod(b),
        a.div(b, rounding_mode="trunc"),
        a / b,
        a // -3,
    ),
    bits=lambda a, b: (a & b, a | 5, a ^ b, ~a, a.logical_xor(b > 0)),
    promotion=lambda a, b: (a > 0.5, a.int() + b, a * 0.5, b.to(torch.uint8) < b.to(torch.int8)),
    reductions=lambda a, b: (a.sum(), a.amax(), a.cumsum(0), b.argmax(), b[None] @ b[:, None]),
)
def test_integers(function):
    a = torch.randint(-(2**55), 2**55, (45,))
    assert_matches_eager(function, a, torch.randint(1, 9, (45,)) * (1 - 2 * (torch.arange(45) % 2)))


@cases(
    embedding=lambda x, i: F.embedding(i, x[0]),
    index_select=lambda x, i: (x.index_select(2, i[0]), x.index_select(1, i[0, 0])),
    adjacent=lambda x, i: x[:, i, -i[0] - 1],
    apart=lambda x, i: x[i % 4, :, i],
    gather=lambda x, i: x.gather(1, i[None].expand(3, -1, -1)),
    scatter=lambda x, i: (
        x.scatter(1, i[None], x * 2),
        x.scatter(2, i[None], 5),
        x.scatter_add(1, i[None].expand(4, -1, -1), x),
    ),
    scatter_reduce=lambda x, i: [
        x.scatter_reduce(1, i[None], -x, how, include_self=own)
        for how in ("sum", "prod", "mean", "amax", "amin")
        for own in (False, True)
    ],
    slices=lambda x, i: (
        x.index_add(1, i[0, :9], x, alpha=2),
        x.index_copy(2, i[0, :1], x[..., :1] * 2),
        x.index_fill(1, -i[1] - 1, 7),
    ),
    repeated=lambda x, i: (x.index_put((i % 4, -i), x[0, 0], True), x.put(i, i * 1.5, True)),
    masks=lambda x, i: (
        x.masked_scatter(x > 1, x * 2),
        x.index_put((x > 1,), x[0, 0, 0]),
        x.index_put((x[..., 0] > 0,), x[0, 0]),
    ),
    search=lambda x, i: (
        torch.searchsorted(x.sort()[0], x * 2),
        torch.bucketize(i, i[0].sort()[0], right=True),
    ),
)
def test_indexing(function):
    assert_matches_eager(function, torch.randn(4, 9, 35), torch.randint(9, (2, 19)))


@pytest.mark.parametrize(
    "dtype", [torch.float64, torch.float32, torch.float16, torch.int64], ids=str
)
def test_sorting_keeps_ties_in_order_and_nan_last(dtype):
    values = torch.tensor(
        [0.0, -0.0, 1, -1, 2**40, -(2**40), 2**40 + 1, torch.inf, torch.nan], dtype=torch.float64
    )
    x = values[torch.randint(9, (3, 700))].to(dtype)
    assert_matches_eager(
        lambda x: (
            *x.sort(stable=True),
            *x.sort(dim=0, descending=True, stable=True),
            *x.nanmedian(1),
            *x.median(0),
        ),
        x,
    )


@cases(
    ragged=lambda x: (F.adaptive_avg_pool2d(x, (5, 17)), *F.adaptive_max_pool2d(x, (3, 4), True)),
    positions=lambda x: F.max_pool2d(x.round().log(), 3, 2, 1, ceil_mode=True, return_indices=True),
    max_pool=lambda x: (
        F.max_pool2d(x, 3, 2, 1),
        F.max_pool2d(x, 2, dilation=2),
        F.max_pool2d(x[0], 2),
    ),
    ceil_mode=lambda x: (F.max_pool2d(x, 3, 2, ceil_mode=True), F.avg_pool2d(x, 3, 3, 1, True)),
    avg_pool=lambda x: (F.avg_pool2d(x, 3, 2, 1, count_include_pad=False), F.avg_pool3d(x, 2)),
    adaptive=lambda x: (F.adaptive_avg_pool2d(x, 1), F.adaptive_avg_pool2d(x, (7, 5))),
    resize=lambda x: (F.interpolate(x, scale_factor=2), F.interpolate(x, (9, 33), mode="bilinear")),
    shuffle=lambda x: F.pixel_shuffle(x, 2),
)
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=str)
def test_images(function, layout):
    assert_matches_eager(function, torch.randn(2, 20, 14, 15).contiguous(memory_format=layout))


@each_float
@pytest.mark.parametrize("freeze", [False, True])
@pytest.mark.parametrize(
    ("layer", "shape"),
    [
        (lambda: nn.Conv2d(3, 20, 7, 2, 3), (2, 3, 30, 31)),
        (lambda: nn.Conv2d(3, 70, (4, 5), (4, 5)), (2, 3, 30, 31)),
        (lambda: nn.Conv2d(24, 70, 3, 1, 2, 2), (1, 24, 13, 11)),
        (lambda: nn.Conv2d(600, 40, 3, 2, 1, bias=False), (1, 600, 7, 7)),
        (lambda: nn.Conv2d(32, 100, 1), (1, 32, 5, 5)),
        (lambda: nn.Conv2d(36, 12, 3, groups=3), (2, 36, 8, 8)),
        (lambda: nn.Conv2d(20, 40, 3, 2, 1, groups=20), (1, 20, 9, 9)),
        (lambda: nn.Conv1d(17, 9, 5, 2, 2), (3, 17, 40)),
        (lambda: nn.Conv3d(4, 9, 3, padding=1), (1, 4, 5, 6, 7)),
        (lambda: nn.ConvTranspose2d(40, 6, 3, 2, 1, 1, groups=2), (1, 40, 6, 5)),
        (lambda: nn.Linear(1030, 77), (2, 9, 1030)),
    ],
)
def test_layers(layer, shape, freeze, dtype):
    model = nn.Sequential(layer(), nn.ReLU()).to(dtype)
    assert_matches_eager(model, torch.randn(shape, dtype=dtype), freeze=freeze)


@each_float
@pytest.mark.parametrize("rows", [1, 3, 4])
def test_thin_products(rows, dtype, each_isa):
    def function(x, w, batched):
        return (x @ w).relu() @ w.T, x[:, :67] @ w[:, :67].T, x.expand(2, -1, -1) @ batched

    x, w = torch.randn(rows, 192, dtype=dtype), torch.randn(192, 1001, dtype=dtype)
    assert_matches_eager(function, x, w, torch.stack([w, -w]))


def test_batch_norm():
    norm = nn.BatchNorm2d(20)
    norm(torch.randn(4, 20, 5, 5) * 3 + 1)
    nn.init.normal_(norm.weight), nn.init.normal_(norm.bias)
    assert_matches_eager(norm.eval(), torch.randn(2, 20, 5, 5))


def test_variance_around_a_large_mean():
    x = (torch.randn(4, 768) + 1000).double()
    exact = F.layer_norm(x.float().double(), (768,))
    actual = torch.compile(F.layer_norm, backend="tilewright")(x.float(), (768,))
    assert (actual - exact).abs().max() < 1e-3


attend = F.scaled_dot_product_attention


@each_float
@cases(
    plain=lambda q, k, mask: attend(q, k, -k),
    causal=lambda q, k, mask: attend(q, k, -k, is_causal=True, scale=0.2),
    masked_rows=lambda q, k, mask: attend(q, k, -k, mask),
    grouped=lambda q, k, mask: attend(q, k[:, :2], -k[:, :2], enable_gqa=True),
)
def test_attention(function, dtype):
    mask = torch.rand(19, 70) > 0.5
    mask[3] = False
    q, k = torch.randn(2, 4, 19, 32, dtype=dtype), torch.randn(2, 4, 70, 32, dtype=dtype)
    assert_matches_eager(function, q, k, mask)


def test_empty_tensors():
    def function(x, w):
        return x + 1, x.sum(0), x.mT @ x, x @ w, torch.cat([x, w]), x.softmax(-1)

    assert_matches_eager(function, torch.randn(0, 5), torch.randn(5, 5))


@pytest.mark.parametrize("padding", [0, 1, 2])
@pytest.mark.parametrize(
    "shape", [(1, 64, 56, 56), (1, 256, 14, 14), (3, 70, 23, 30), (40, 96, 5, 3)], ids=str
)
@torch.no_grad()
def test_winograd_stays_within_f32_error(shape, padding, each_isa):
    """Frozen 3x3 convolutions of these sizes take tiles of 4 and of 2, whole and ragged."""
    layer, x = nn.Conv2d(shape[1], shape[1] + 3, 3, padding=padding), torch.randn(shape)
    frozen = compiled(layer, freeze=True)(x)
    exact = layer.double()(x.double())
    assert (frozen - exact).abs().max() < 1e-5 * exact.abs().max()


@torch.no_grad()
def test_winograd_past_what_a_snapshot_keeps():
    model = nn.Sequential(*(nn.Conv2d(512, 512, 3, padding=1) for _ in range(3)))
    assert_matches_eager(model, torch.randn(1, 512, 32, 32), freeze=True)


def test_gelu_errs_no_more_than_eager(each_isa):
    x = torch.cat([torch.linspace(-9, 9, 200_000), torch.logspace(-30, 30, 1000)])
    exact = F.gelu(x.double())
    ours, eager = (
        ((f(x) - exact) / x).abs().max() for f in (compiled(lambda x: F.gelu(x)), F.gelu)
    )
    assert ours <= eager
