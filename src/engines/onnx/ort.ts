/**
 * The part of onnxruntime-node that the engine uses. It is declared here, and not imported, because the package is
 * optional and cotlab must compile without it.
 */
export interface Tensor {
  readonly type: string;
  readonly dims: readonly number[];
  readonly size: number;
  readonly data: ArrayBufferView | string[];
}

export type TensorClass = new (type: string, data: ArrayBufferView, dims: readonly number[]) => Tensor;

export interface Session {
  run(feeds: Readonly<Record<string, Tensor>>, fetches: readonly string[]): Promise<Readonly<Record<string, Tensor>>>;
  release(): Promise<void>;
}

export interface Ort {
  readonly Tensor: TensorClass;
  readonly InferenceSession: { create(path: string, options: object): Promise<Session> };
  readonly env: { readonly versions: { readonly node?: string } };
}
