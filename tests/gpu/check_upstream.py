"""Every function against the release's own build: the same bits, and the same draws."""

import os
import unittest

import cases
import torch
import upstream


def outcome(module, name, a, *arguments):
    """The draw that follows the call shows where it left torch's generator."""
    a = a.cuda()
    return [*cases.seeded(getattr(module, name), a, *arguments), torch.rand_like(a).cpu()]


class Upstream(unittest.TestCase):
    def test_every_function(self):
        for release in cases.MODULES:
            ours = cases.load(release)
            theirs = upstream.load(release, os.environ["QPKG_GPU_UPSTREAM"])
            if theirs is None:
                continue
            self.assertEqual([name for name in dir(theirs) if name[0] != "_"], ours.__all__)
            for call in cases.calls(release):
                with self.subTest(release=release, function=call[0], arguments=call[2:]):
                    cases.assert_same(outcome(ours, *call), outcome(theirs, *call))
