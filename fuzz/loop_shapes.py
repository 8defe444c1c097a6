"""Nests as people write them, which each need some rewrite to reach one iteration a cycle.

`$a` and `$b` stand for arrays of at least 64 words, which may be the same; `$slow` for a step of a slow recurrence on
`h` that takes in `v`; `$unroll` for a pragma or nothing; and `$2or3` and the like for one of two numbers.
"""

import random
import re

_SLOW_STEPS = (
    "h = h * h * 5 + v;",
    "h = h % 1021 + v;",
    "h = (uint32_t)((float)(h & 0xffff) * 0.37f + (float)(v & 255));",
)

_SHAPES = (
    # Rows of unequal length.
    """for (int i = 0; i < n; i++) {
      uint32_t h = x;
      for (int j = k[i] & 7, end = $0or1 ? $a[i] & 15 : 12 - i; j < end; j++) { uint32_t v = k[j] + i; $slow }
      $b[i + $0or20] = h;
    }""",
    # A sum straight into an array, perhaps with an update along the row.
    """for (int i = 0; i < n; i++) {
      if ($0or1) $a[i] = 7;
      for (int j = 0; j < m; j++) {
        uint32_t h = $a[i], v = k[i * 12 + j];
        $slow
        $a[i] = h;
        if ($0or1) $b[j + $0or20] += v;
      }
    }""",
    # A triangular solver, whose rows may also read their own word and those of later rows.
    """for (int i = 0; i < n; i++) {
      if ($0or1) $a[i] = k[i];
      for (int j = 0; j < ($0or1 ? i : m); j++) {
        uint32_t h = $a[i], v = $a[j + $0or1] + k[j];
        $slow
        if ($0or1 || v & 1) $a[i] = h;
      }
      if ($0or1) $a[i] ^= $a[m] >> 1;
    }""",
    # A slow loop and a fast one for each row.
    """for (int i = 0; i < $3or4 * n; i++) {
      uint32_t h = $b[i];
      for (int j = 0; j < m; j++) { uint32_t v = k[i + j]; $slow }
      if ($0or1) $b[i] = h;
      for (int j = 0; j < (m & 3); j++) s0 += $a[j] += h ^ k[j];
    }""",
    # A wavefront.
    """for (int i = 1; i < (n & 7); i++)
      for (int j = 1; j < $7or11 && j < m + 2; j++) {
        uint32_t h = $a[(i * 7 + j - 1) & 63], v = $a[(i * 7 + j - $6or7) & 63] ^ $a[(i * 7 + j + 1) & 63];
        $slow
        $a[(i * 7 + j) & 63] = h;
      }""",
    # Blocks that are copied in, worked on and copied out.
    """for (int block = 0; block < n; block++) {
      uint32_t raw[12], mixed[12];
      for (int i = 0; i < 12; i++) raw[i] = k[block * 12 + i] + s3;
      for (int i = 0; i < 12; i++) mixed[(i * 5 + block) % 12] = raw[11 - i] * raw[i / 2];
      if ($0or1) for (int i = 0; i < m; i++) mixed[i] += i * block;
      for (int i = 0; i < 12; i++) s1 = s1 * 3 + ($a[(block * 3 + i) & 63] ^= mixed[i]);
    }""",
    """{ uint32_t kept[16] = {};
    for (int block = 0; block < n; block++) {
      uint32_t h = block;
      for (int i = 0; i < $15or16; i++) h += kept[i] = k[block + i] * 3;
      $a[block] = h;
      for (int i = 0; i < m; i++) out.write(kept[15 - i] * $a[block] + h);
    } }""",
    # The same between two streams.
    """for (int block = 0; block < (n & 7); block++) {
      uint32_t raw[6], sums[6], h = block;
      for (int i = 0; i < 6; i++) raw[i] = $0or1 || i & 1 ? in.read() : i;
      for (int i = 0; i < 6; i++) sums[i] = h += raw[5 - i] * x;
      if ($0or1) for (int i = 0; i < 6; i++) out.write(sums[i]);
      else out.write(h);
    }""",
    # Registers that several loops write in turn, and a division between them.
    """{ uint32_t few[4] = {1, 2, x};
    _Pragma("disable_loop_pipelining") for (int round = 0; round < n; round++) {
      const uint32_t pick = k[round], old = few[$0or1];
      if (pick & 1) for (int i = 0; i < m; i++) few[(pick + i) & 3] ^= $a[i];
      else if (pick & 2) for (int i = 0; i < (m & 3); i++) s1 += few[i]++;
      if (pick & $1or4) s0 += $0or1 ? old : few[2] / (pick >> 20 | 1);
      for (int i = 0; i < (pick >> 4 & 3); i++) s1 = s1 * 2 + few[i];
    } }""",
    # Operators on both sides of a branch, narrow products of one value, and a count that starts again.
    """for (int i = 0, column = 0; i < 4 * n; i++) {
      const uint32_t v = k[i], h = $a[i];
      if (v & 1) s0 += v * h >> (h & 31);
      else if (v & 2) o[i] = (v + x) * s3 >> (v >> 27);
      const int common = (int8_t)h >> $3or4;
      s1 += (common * ((int8_t)v >> 3)) ^ (common * (int)(v >> 8 & $15or31));
      if (++column == $3or5) column = 0, s2 += $b[v & 15];
      s2 ^= column;
    }""",
    # A matcher, whose inner loop is seldom entered.
    """for (int i = 0, at = 0; i < 6 * n; i++) {
      const uint32_t letter = $b[i & 63] & 3;
      while (at > 0 && ($a[at] & 3) == letter) at = $a[at + 16] % 8 & (at - 1);
      if (($a[at] & 1) != (letter & 1)) at = (at + 1) & 7;
      o[i] = s0 += at;
    }""",
    # Butterflies.
    """for (int span = 1; span < 64; span *= 2)
      for (int pair = 0; pair < $16or32; pair++) {
        const int low = (pair & -span) * 2 + (pair & (span - 1)), high = low + span;
        const uint32_t first = $a[low], second = $a[high];
        $a[high] = first - second, $a[low] = first + second;
        if (pair & $0or2) $a[high] ^= $a[high] >> 3;
      }""",
    # Two stores that nothing tells apart.
    """for (int i = 0; i < 5 * n; i++) {
      $a[k[i] & $3or63] = i;
      $a[k[i] >> 8 & $7or63] = $0or1 ? $b[k[i] >> 16 & 7] : x;
    }""",
    # A queue of bytes.
    """{ uint8_t queue[16] = {}, fill = 0;
    for (int i = 0; i < 3 * n; i++) {
      if (fill <= 8) {
        _Pragma("unroll") for (int j = 0; j < 4; j++) queue[fill + j] = k[i] >> 8 * j;
        fill += 4;
      }
      const int used = 1 + (k[i] >> 30);
      s0 = s0 * 3 + queue[0], fill -= used;
      _Pragma("unroll") for (int j = 0; j < 12; j++) queue[j] = queue[j + used];
    } }""",
    # Columns, and rows of a line buffer, of any length.
    """{ uint32_t cells[11][$5or6];
    for (int i = 0; i < 11; i++) { $unroll for (int j = 0; j < 5; j++) cells[i][j] = k[i] * j + x; }
    for (int i = 0; i < 3 * n; i++) s0 += cells[k[i] % 11][i % 5];
    for (int i = 0; i < n; i++) {
      const int row = k[i] % 11 + (n >> 8) - $0or3;
      if (row * row < 121 && row + 1 > n >> 8) { $unroll for (int j = 0; j < 5; j++) cells[row][j] += j; }
    }
    for (int i = 10; i >= 0; i--) { $unroll for (int j = 0; j < 5; j++) s1 = s1 * 3 + cells[i][j]; } }""",
    """for (int y = 0; y < n; y++)
      for (int i = 0; i < $20or22; i++) {
        if (i >= 20) continue;
        $unroll for (int j = 0; j < 2; j++) s0 += $a[j * 20 + i] = $a[j * 20 + 20 + i];
        $a[40 + i] = k[y + i];
      }""",
    # Partial results that the user rotates.
    """for (int i = 0; i < n; i++) {
      uint32_t parts[7] = {$0or3};
      _Pragma("unroll $1or2") for (int j = 0; j < m; j++) {
        uint32_t h = parts[0], v = k[i + j];
        $slow
        parts[6] = h;
        _Pragma("unroll") for (int at = 0; at < 6; at++) parts[at] = parts[at + 1];
      }
      $a[i] = parts[0] + parts[1] * 3 + parts[4] * 5 + parts[5];
    }""",
    # Stores that exclude each other, or that go to one word.
    """for (int i = 0; i < 5 * n; i++) {
      const int op = k[i] & 7;
      if (i < 9) $a[i] = 0;
      if (op == 0 || op == 3) $a[i] += $b[op];
      else if (op == 1 || op > 5) $a[i + 1] = x;
      else if (op == 2) $a[op] ^= $a[i];
    }""",
    # A window, with no pragma.
    """{ uint16_t window[3][3] = {};
    for (int i = 0; i < 4 * n; i++) {
      for (int r = 0; r < 3; r++) window[r][0] = window[r][1], window[r][1] = window[r][2], window[r][2] = $a[i + r];
      for (int r = 0; r < 3; r++) for (int c = 0; c < 3; c++) s0 += window[r][c] ^ $b[r * 3 + c];
    } }""",
)


def draw_shape(rng: random.Random, arrays: list[str]) -> str:
    named = {"a": rng.choice(arrays), "b": rng.choice(arrays), "slow": rng.choice(_SLOW_STEPS)}

    def fill(hole: re.Match[str]) -> str:
        if hole[1] == "unroll":
            return rng.choice(['_Pragma("unroll")', '_Pragma("unroll")', ""])
        return named.get(hole[1]) or rng.choice(hole[1].split("or"))

    return re.sub(r"\$(\w+)", fill, rng.choice(_SHAPES))
