# YOLO11-pose at width 0.125, for 64-pixel tiles in which every fish is about 28 pixels long.
# With one size of fish, one head is enough. It reads the finest level, as fish abreast are 5 pixels apart,
# and the coarsest level (2×2 cells here) is left out.
nc: 1
kpt_shape: [3, 2] # head, centre, tail
reg_max: 1
scale: n
scales:
  n: [0.5, 0.125, 1024] # depth, width, most channels

backbone:
  - [-1, 1, Conv, [64, 3, 2]]
  - [-1, 1, Conv, [128, 3, 2]]
  - [-1, 2, C3k2, [256, False, 0.5]] # 2: stride 4
  - [-1, 1, Conv, [256, 3, 2]]
  - [-1, 2, C3k2, [512, False, 0.5]] # 4: stride 8
  - [-1, 1, Conv, [512, 3, 2]]
  - [-1, 2, C3k2, [512, True]] # 6: stride 16
  - [-1, 1, SPPF, [512, 3]]

head:
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 4], 1, Concat, [1]]
  - [-1, 2, C3k2, [512, False]]
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 2], 1, Concat, [1]]
  - [-1, 2, C3k2, [256, False]] # 13: stride 4
  - [[13], 1, Pose, [nc, kpt_shape]]
