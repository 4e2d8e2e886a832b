"""Back ends for the tests: the host, host arrays staged on OpenCL, and device tensors."""

import numpy as np
import pytest
import ragged
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile(
    "thorough", settings.get_profile("quick"), max_examples=1000, derandomize=False
)
settings.load_profile("quick")
pytest.register_assert_rewrite("support")


class Backend:
    """Runs a function of ragged as if on NumPy arrays, on any back end."""

    def __init__(self, ctx, uses_device_tensors=False):
        self.ctx = ctx
        self.uses_device_tensors = uses_device_tensors

    def upload_array(self, array):
        """A device tensor that is strided whenever the array is."""
        if array.flags.c_contiguous:
            return ragged.to_device(array, self.ctx)
        interleaved = np.stack([array.T[::-1]] * 2, axis=-1)
        return ragged.to_device(interleaved, self.ctx)[::-1, ..., 1].T

    def call(self, function, *args, **keywords):
        uploads = []

        def upload_argument(value):
            if isinstance(value, list):
                return [upload_argument(item) for item in value]
            if not (self.uses_device_tensors and isinstance(value, np.ndarray)):
                return value
            uploads.append((value, self.upload_array(value)))
            return uploads[-1][1]

        def download_result(value):
            if isinstance(value, tuple):
                return tuple(download_result(item) for item in value)
            assert not (uploads and isinstance(value, np.ndarray))
            return value.numpy() if isinstance(value, ragged.Tensor) else value

        keywords = {key: upload_argument(value) for key, value in keywords.items()}
        try:
            result = function(*map(upload_argument, args), **keywords, ctx=self.ctx)
            self.ctx.finish()
        finally:
            for array, tensor in uploads:  # so that tests see updates in place
                if array.flags.writeable:
                    array[...] = tensor.numpy()
        if self.ctx.device.kind != "host":
            assert self.ctx.stats()["host_calls"] == 0
        return download_result(result)


@pytest.fixture(scope="session")
def opencl():
    """A strict context, in which no call can fall back to the host."""
    if len(ragged.devices()) == 1:
        pytest.skip("there is no OpenCL device")
    return ragged.Context("opencl", strict=True)


@pytest.fixture(scope="session")
def host():
    """A small task_bytes splits even small inputs among threads."""
    return ragged.Context("host", task_bytes=256)


@pytest.fixture(scope="session", params=["host", "staged", "device"])
def backend(request):
    ctx = request.getfixturevalue("host" if request.param == "host" else "opencl")
    return Backend(ctx, uses_device_tensors=request.param == "device")


@pytest.fixture(scope="session", params=["host", "opencl"])
def ctx(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session", params=["host", "opencl-cpu", "opencl-gpu"])
def strict_ctx(request):
    """The host, then an OpenCL device with each family of kernels."""
    if request.param == "host":
        return ragged.Context("host")
    selector = request.getfixturevalue("opencl").device.selector
    return ragged.Context(selector, strict=True, kernels=request.param.removeprefix("opencl-"))
