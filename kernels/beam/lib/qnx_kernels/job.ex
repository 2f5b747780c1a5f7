defmodule QnxKernels.Job do
  @moduledoc false
  # A call's checked options, and its values' shape as a matrix.

  alias QnxKernels.Format

  defstruct [
    :shape,
    :rows,
    :columns,
    :input_type,
    :output_type,
    :threads,
    blocks: 1,
    flags: 0,
    seed: 0
  ]

  @stochastic 4
  @seeds 2 ** 64
  @most_values 2 ** 56
  @types %{{:f, 32} => :f32, {:bf, 16} => :bf16, {:f, 16} => :f16}
  @type_names %{f32: "float32", bf16: "bfloat16", f16: "float16"}

  def of_values!(values, format, options) do
    job = new!(options)
    {flags, seed} = noise!(format, Keyword.get(options, :rounding, :nearest), options[:seed])
    shape = shape!(count!(values, job.input_type), job.input_type, format, options[:shape])
    arrange!(%{job | flags: flags, seed: seed}, format, shape)
  end

  def of_shape!(shape, format, options) do
    if count(shape) in 0..@most_values,
      do: arrange!(new!(options), format, shape),
      else: invalid!(":shape must be a tuple of a tensor's sizes, got: #{inspect(shape)}")
  end

  defp new!(options) do
    %__MODULE__{
      input_type: type!(options, :input_type),
      output_type: type!(options, :output_type),
      threads: threads!(Keyword.get(options, :threads, 1))
    }
  end

  defp type!(options, key) do
    given = Keyword.get(options, key, :f32)
    type = Map.get(@types, given, given)

    if is_map_key(@type_names, type),
      do: type,
      else: invalid!("#{inspect(key)} must be :f32, :bf16 or :f16, got: #{inspect(given)}")
  end

  defp count!(values, type) do
    size = if type == :f32, do: 4, else: 2

    if not is_binary(values) or rem(byte_size(values), size) != 0 do
      invalid!(
        "expected a binary of #{@type_names[type]} values, " <>
          "as `Nx.to_binary/1` gives for type #{inspect(type)}"
      )
    end

    div(byte_size(values), size)
  end

  # Gives nil for what is no shape.
  defp count(shape) do
    sizes = if is_tuple(shape), do: Tuple.to_list(shape), else: [nil]
    if Enum.all?(sizes, &(is_integer(&1) and &1 >= 0)), do: Enum.product(sizes)
  end

  defp shape!(count, _type, format, nil) do
    if format.axis, do: invalid!("blocks along an :axis need the option :shape")
    if Format.by_row?(format), do: invalid!("a scale for each :row needs the option :shape")
    {count}
  end

  defp shape!(count, type, _format, shape) do
    if count(shape) == count,
      do: shape,
      else: invalid!("#{inspect(shape)} is not the shape of #{count} #{@type_names[type]} values")
  end

  defp arrange!(job, format, shape) do
    count = count(shape)
    {blocks, columns} = columns!(Tuple.to_list(shape), format)

    # Beside a size of zero, the others need not fit the library's integers.
    if count == 0,
      do: %{job | shape: shape, rows: 0, columns: 0},
      else: %{job | shape: shape, rows: div(count, columns), columns: columns, blocks: blocks}
  end

  defp columns!(sizes, %{axis: nil}), do: {1, List.last(sizes, 1)}

  defp columns!(sizes, %{axis: axis}) when axis >= -length(sizes) and axis < length(sizes) do
    [blocks | inner] = Enum.drop(sizes, Integer.mod(axis, length(sizes)))
    {blocks, Enum.product(inner)}
  end

  defp columns!(sizes, %{axis: axis}) do
    invalid!("axis #{axis} is out of range for #{length(sizes)} dimensions")
  end

  defp noise!(_format, :nearest, nil), do: {0, 0}
  defp noise!(_format, :nearest, _seed), do: invalid!("a :seed needs rounding: :stochastic")

  defp noise!(%{stochastic?: false}, :stochastic, _seed) do
    invalid!("posits and tables round to nearest only")
  end

  defp noise!(_format, :stochastic, nil), do: {@stochastic, :rand.uniform(@seeds) - 1}

  defp noise!(_format, :stochastic, seed) when is_integer(seed) and seed >= 0 and seed < @seeds do
    {@stochastic, seed}
  end

  defp noise!(_format, :stochastic, _seed), do: invalid!(":seed must be from 0 to 2 ** 64 - 1")

  defp noise!(_format, rounding, _seed) do
    invalid!(":rounding must be :nearest or :stochastic, got: #{inspect(rounding)}")
  end

  defp threads!(threads) when threads in 1..0x7FFFFFFF, do: threads
  defp threads!(_threads), do: invalid!(":threads must be from 1 to 2 ** 31 - 1")

  defp invalid!(message), do: raise(ArgumentError, message)
end
