// C = A * B for row-major matrices of any size, in 16 x 16 tiles staged through LDS.
#define TILE 16

static void synchronise(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void matmul(global const float *a, global const float *b, global float *c, uint rows, uint columns, uint depth) {
  local float a_tile[TILE][TILE], b_tile[TILE][TILE];
  const uint x = __builtin_amdgcn_workitem_id_x(), y = __builtin_amdgcn_workitem_id_y();
  const uint column = __builtin_amdgcn_workgroup_id_x() * TILE + x, row = __builtin_amdgcn_workgroup_id_y() * TILE + y;

  float sum = 0;
  for (uint start = 0; start < depth; start += TILE) {
    a_tile[y][x] = row < rows && start + x < depth ? a[row * depth + start + x] : 0;
    b_tile[y][x] = column < columns && start + y < depth ? b[(start + y) * columns + column] : 0;
    synchronise();
    for (uint k = 0; k < TILE; ++k) sum += a_tile[y][k] * b_tile[k][x];
    synchronise();
  }
  if (row < rows && column < columns) c[row * columns + column] = sum;
}
