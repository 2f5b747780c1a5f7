defmodule TorchNif do
  @on_load :load
  @compile {:autoload, false}

  def load, do: :erlang.load_nif(:filename.join(:code.priv_dir(:torch_nif), ~c"torch_nif"), 0)

  def sum_below(_count), do: :erlang.nif_error(:not_loaded)
end
