defmodule QnxKernels.Packed do
  @moduledoc """
  The codes and scales that stand for a tensor, with the bytes that Python's `qkernels` has.

  | Field | Holds |
  |---|---|
  | `:codes` | each row's codes, from a new byte |
  | `:scales` | for each group, a byte (E8M0 for MX, E4M3 for NV) or else a float32 |
  | `:zero_points` | a byte for each group, with `zero_point: true` |
  | `:tensor_scale` | one float32, for NV |

  A field that the format does not have is `nil`. Make one yourself to decode a checkpoint.
  """

  @enforce_keys [:format, :shape, :codes]
  defstruct [:format, :shape, :codes, :scales, :zero_points, :tensor_scale]

  @type t :: %__MODULE__{
          format: QnxKernels.format(),
          shape: tuple,
          codes: binary,
          scales: binary | nil,
          zero_points: binary | nil,
          tensor_scale: binary | nil
        }
end
