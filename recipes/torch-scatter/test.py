"""Compares torch-scatter's compiled reductions with plain torch."""

import torch
import torch_scatter

REDUCTIONS = {"sum": "sum", "mean": "mean", "min": "amin", "max": "amax"}


def results(device):
    generator = torch.Generator().manual_seed(0)
    source = torch.randn(64, 8, generator=generator).to(device).requires_grad_()
    index = torch.arange(64, device=device) // 8
    shuffled = index[torch.randperm(64, generator=generator).to(device)]
    starts = torch.arange(0, 65, 8, device=device)

    def plain(index, reduction):
        wide = index[:, None].expand_as(source)
        return source.new_zeros(8, 8).scatter_reduce(0, wide, source, reduction, include_self=False)

    found = {}
    for ours, theirs in REDUCTIONS.items():
        found[f"scatter {ours}"] = torch_scatter.scatter(source, shuffled, dim=0, reduce=ours)
        found[f"segment_coo {ours}"] = torch_scatter.segment_coo(source, index, reduce=ours)
        found[f"segment_csr {ours}"] = torch_scatter.segment_csr(source, starts, reduce=ours)
        torch.testing.assert_close(found[f"scatter {ours}"], plain(shuffled, theirs))
        torch.testing.assert_close(found[f"segment_coo {ours}"], plain(index, theirs))
        torch.testing.assert_close(found[f"segment_csr {ours}"], plain(index, theirs))

    # Only the compiled operators have backward functions that are written in C++.
    for label in "scatter max", "segment_coo sum", "segment_csr mean":
        assert "CppNode" in found[label].grad_fn.name(), label
    (found["gradient"],) = torch.autograd.grad(found["scatter max"].sum(), source)
    (expected,) = torch.autograd.grad(plain(shuffled, "amax").sum(), source)
    torch.testing.assert_close(found["gradient"], expected)
    return {label: tensor.detach() for label, tensor in found.items()}


if __name__ == "__main__":
    results("cpu")
    if torch.cuda.is_available():
        results("cuda")
