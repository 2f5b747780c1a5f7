defmodule QnxKernels.Nif do
  @moduledoc false

  @on_load :load
  @compile {:autoload, false}

  # About a tenth of a millisecond of the slowest kernel. A scheduler allows a whole one.
  @most_work 16_384

  def load do
    path = :filename.join(:code.priv_dir(:qnx_kernels), ~c"qnx_kernels")
    :erlang.load_nif(path, 0)
  end

  @doc "The rounded binary, or the library's status."
  def quantize(values, kernel, %{threads: threads, blocks: blocks, inner: inner, seed: seed}) do
    settings =
      <<kernel.family::native-32, kernel.flags::native-32, kernel.word_bits::native-32,
        kernel.exponent_bits::native-32, kernel.fraction_bits::native-32, threads::native-32,
        blocks::native-64, inner::native-64, seed::native-64>>

    # A table is searched for each value.
    work = div(byte_size(values), 4) * (1 + div(byte_size(kernel.entries), 32))

    if work > @most_work do
      run_dirty(values, kernel.entries, settings)
    else
      :erlang.bump_reductions(1 + div(work, 32))
      run(values, kernel.entries, settings)
    end
  end

  def run(_values, _entries, _settings), do: :erlang.nif_error(:not_loaded)
  def run_dirty(_values, _entries, _settings), do: :erlang.nif_error(:not_loaded)
end
