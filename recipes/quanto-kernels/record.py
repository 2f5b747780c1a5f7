"""Makes optimum-quanto's JIT calls. To record a release, name it in the recipe and install it.

Remove the recipe's `extensions` and `provides`, and run this for every GPU of the cuda13 toolchain:

    qpkg new quanto-kernels --from-jit --add \
        --gpu 7.5 --gpu 8.0 --gpu 8.6 --gpu 8.7 --gpu 8.8 --gpu 8.9 --gpu 9.0 \
        --gpu 10.0 --gpu 10.3 --gpu 11.0 --gpu 12.0 --gpu 12.1 \
        -- python recipes/quanto-kernels/record.py

quanto passes the GPU in a define, but names none that is newer than torch's newest.
"""

from optimum.quanto.library.extensions import get_extension

for name in ("quanto_cpp", "quanto_cuda"):
    print(get_extension(name).lib)
