# Detects motion in a camera feed; preview frames go into an unbounded queue that nobody reads when headless.
# expect: finding growth at=leak
import queue
import threading

import torch
import torch.nn.functional as F


class MotionDetector(threading.Thread):
    def __init__(self, source):
        super().__init__()
        self.source = source
        self.preview = queue.Queue()
        self.alarms = 0

    def run(self):
        background = None
        for raw in self.source:
            frame = raw.cuda().float() / 255
            if background is None:
                background = frame.clone()
            moving = F.avg_pool2d((frame - background).abs().mean(0, keepdim=True), 5, 1, 2) > 0.38
            background.lerp_(frame, 0.05)
            self.alarms += moving.float().mean().item() > 0.02
            overlay = frame.masked_fill(moving, 1.0)  # @leak
            self.preview.put(overlay)


def camera(frames):
    generator = torch.Generator().manual_seed(12)
    for _ in range(frames):
        yield torch.randint(0, 256, (3, 240, 320), dtype=torch.uint8, generator=generator)


detector = MotionDetector(camera(200))
detector.start()
detector.join()
print("frames with motion:", detector.alarms)
