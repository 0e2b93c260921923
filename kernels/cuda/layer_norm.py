"""Layer norm and its gradient, each in one kernel."""

from opgraph.kernels.cuda.device import CudaDevice
from opgraph.kernels.cuda.launches import Arguments, instance, kernel_step, pack_width
from opgraph.kernels.cuda.teams import form_row_team
from opgraph.kernels.tasks import NativeKernel, Step, Task


@NativeKernel
def layer_norm(task: Task, device: CudaDevice) -> list[Step]:
    x, y = task.input(0), task.outputs[0]
    length = x.shape[-1]
    width = pack_width(length, x.dtype)
    rows, team = x.size // length, form_row_team(length // width)
    arguments: Arguments = (*task.inputs, y, (rows, length // width, team), float(task.attrs["epsilon"]))
    name = instance(task.op, *((tensor or x).dtype for tensor in task.inputs), y.dtype, width)
    return [kernel_step("layer_norm.cu", name, arguments, writes=[y], threads=rows * team.members)]
