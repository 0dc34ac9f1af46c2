"""Made-up machines for an agent to detect: processors for hwloc, /sys and /proc, and NVML."""

import subprocess
from pathlib import Path


class Machine:
    """An agent that is started with `env` finds this machine in place of the real one."""

    def __init__(self, root: Path, processors: str = "pack:2 [numa] core:4 pu:2") -> None:
        self.root = root
        self.library_loaded = root / "loaded"
        self.nvml = root / "nvml"
        self.amd_count = 0
        root.mkdir()
        subprocess.run(["cc", "-shared", "-fPIC", "-o", root / "libnvidia-ml.so.1",
                        Path(__file__).with_name("mock_nvml.c")], check=True)
        self.env = {"HWLOC_FSROOT": str(root), "HWLOC_COMPONENTS": "synthetic",
                    "HWLOC_SYNTHETIC": processors, "LD_LIBRARY_PATH": str(root),
                    "MOCK_NVML": str(self.nvml), "MOCK_NVML_LOADED": str(self.library_loaded)}
        self.write("sys/class/kfd/kfd/topology/nodes/0/properties",
                   "cpu_cores_count 16\nsimd_count 0")

    def write(self, path: str, text: object) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        with (self.root / path).open("a") as file:
            print(text, file=file)

    def add_pci_device(self, bus: int, vendor: int, pci_class: int = 0x030200,
                       memory_node: int = 0) -> str:
        folder = f"sys/bus/pci/devices/0000:{bus:02x}:00.0"
        self.write(f"{folder}/vendor", f"{vendor:#06x}")
        self.write(f"{folder}/class", f"{pci_class:#08x}")
        self.write(f"{folder}/numa_node", memory_node)
        return folder

    def add_nvidia(self, bus: int, minor: int, model: str, memory_node: int = 0,
                   profiles: tuple[str, ...] = ()) -> None:
        """Its identity is GPU-BUS, in hex. Those of its MIG instances are MIG-BUS-1 and so on."""
        self.add_pci_device(bus, 0x10de, memory_node=memory_node)
        self.write("nvml", f"gpu {bus} {minor} {int(bool(profiles))} GPU-{bus:x} {model}")
        for number, profile in enumerate(profiles, 1):
            self.write("nvml", f"mig {number} 0 0 MIG-{bus:x}-{number} {model} MIG {profile}")
            first = 135 * minor + 9 * number + 3
            self.write("proc/driver/nvidia-caps/mig-minors",
                       f"gpu{minor}/gi{number}/access {first}\n"
                       f"gpu{minor}/gi{number}/ci0/access {first + 1}")

    def remove_nvidia(self, bus: int) -> None:
        lines = self.nvml.read_text().splitlines(True)
        self.nvml.write_text("".join(line for line in lines if f" GPU-{bus:x} " not in line))

    def add_amd(self, bus: int, unique_id: int, product: str = "") -> None:
        folder = self.add_pci_device(bus, 0x1002, 0x038000)
        minor = 128 + self.amd_count
        self.amd_count += 1
        self.write(f"{folder}/gpu_busy_percent", bus)
        self.write(f"{folder}/mem_info_vram_used", bus << 20)
        if product:
            self.write(f"{folder}/product_name", product)
        self.write(f"sys/class/drm/renderD{minor}/device/drm/card{self.amd_count}/dev", "")
        self.write(f"sys/class/kfd/kfd/topology/nodes/{self.amd_count}/properties",
                   f"cpu_cores_count 0\nsimd_count 440\ngfx_target_version 90010\n"
                   f"location_id {bus << 8}\ndomain 0\ndrm_render_minor {minor}\n"
                   f"unique_id {unique_id}")
