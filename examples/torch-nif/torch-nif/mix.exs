defmodule TorchNif.MixProject do
  use Mix.Project

  def project, do: [app: :torch_nif, version: "1.0.0"]
end
