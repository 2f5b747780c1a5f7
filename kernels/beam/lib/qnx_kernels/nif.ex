defmodule QnxKernels.Nif do
  @moduledoc false

  @on_load :load
  @compile {:autoload, false}

  # About a tenth of a millisecond of the slowest kernel. A scheduler allows a whole one.
  @most_work 16_384
  @dirty %{quantize: :quantize_dirty, encode: :encode_dirty, decode: :decode_dirty}
  @types %{f32: 1, bf16: 2, f16: 3}

  def load do
    path = :filename.join(:code.priv_dir(:qnx_kernels), ~c"qnx_kernels")
    :erlang.load_nif(path, 0)
  end

  @doc "What `function` gives: a binary, or the library's status."
  def run(function, format, job, binaries) do
    arguments = [settings(format, job), format.entries | binaries]
    work = work(format, job)

    if work > @most_work do
      apply(__MODULE__, @dirty[function], arguments)
    else
      :erlang.bump_reductions(1 + div(work, 32))
      apply(__MODULE__, function, arguments)
    end
  end

  @doc "The bytes of each of `Packed`'s binaries in the NIF's order, or the library's status."
  def packed_sizes(format, job) do
    with sizes when is_binary(sizes) <- describe(settings(format, job), format.entries) do
      Enum.zip(
        [:tensor_scale, :scales, :zero_points, :codes],
        for(<<size::native-64 <- sizes>>, do: size)
      )
    end
  end

  def settings(format, job) do
    <<format.family::native-32, format.flags::native-32, format.word_bits::native-32,
      format.exponent_bits::native-32, format.fraction_bits::native-32, format.scaling::native-32,
      format.tensor_scale::float-native-32, @types[job.input_type]::native-32,
      @types[job.output_type]::native-32, job.flags::native-32, job.threads::native-64,
      format.group_size::native-64, job.rows::native-64, job.columns::native-64,
      job.blocks::native-64, job.seed::native-64>>
  end

  # A table is searched for each value. A row or a group, however short, costs as much as several.
  defp work(format, %{rows: rows, columns: columns}) do
    groups = if format.group_size > 0, do: div(columns, format.group_size), else: 0
    rows * (columns * (1 + div(byte_size(format.entries), 32)) + 16 * (1 + groups))
  end

  def describe(_settings, _entries), do: :erlang.nif_error(:not_loaded)

  for name <- [:quantize, :quantize_dirty, :encode, :encode_dirty] do
    def unquote(name)(_settings, _entries, _values), do: :erlang.nif_error(:not_loaded)
  end

  for name <- [:decode, :decode_dirty] do
    def unquote(name)(_settings, _entries, _tensor_scale, _scales, _zero_points, _codes),
      do: :erlang.nif_error(:not_loaded)
  end
end
