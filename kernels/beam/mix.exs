defmodule QnxKernels.MixProject do
  use Mix.Project

  def project do
    [app: :qnx_kernels, version: "1.1.0", elixir: "~> 1.14"]
  end
end
