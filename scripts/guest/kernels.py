# SPDX-License-Identifier: GPL-2.0
"""Provide the kernels: an image to boot and headers to build against."""

import re
from dataclasses import dataclass
from pathlib import Path

from . import cache, source
from .archive import Archive, unpack
from .host import Failure, run


@dataclass(frozen=True)
class Kernel:
    name: str
    architecture: str  # as Debian calls it
    suite: str  # the release whose programs the guest runs
    image: Path
    headers: Path
    boot_modules: tuple[Path, ...]  # in the order of loading
    installed_modules: Path | None = None  # the guest's /lib/modules

    @property
    def is_packaged(self) -> bool:
        return self.name in _PACKAGED


# Each name's archive, and its meta-packages with {} for image or headers.
_PACKAGED = {
    "6.1": (Archive("bookworm", "amd64"), "linux-{}-amd64"),
    "6.12": (Archive("bookworm", "amd64"), "linux-{}-6.12-amd64"),
    "7.3": (Archive("trixie", "amd64"), "linux-{}-amd64/trixie-backports"),
    "rt": (Archive("bookworm", "amd64"), "linux-{}-6.12-rt-amd64"),
    "arm64": (Archive("bookworm", "arm64"), "linux-{}-6.12-arm64"),
}
NAMES = (*_PACKAGED, *source.FLAVOURS)

# The drivers that reach the host, by option and module name.
_BOOT_DRIVERS = {
    "CONFIG_VIRTIO_PCI": "virtio_pci",
    "CONFIG_VIRTIO_CONSOLE": "virtio_console",
    "CONFIG_NET_9P_VIRTIO": "9pnet_virtio",
    "CONFIG_9P_FS": "9p",
}
_BUILT_IN = ("BLK_DEV_INITRD", "BINFMT_ELF", "BINFMT_SCRIPT", "DEVTMPFS",
             "PCI", "PROC_FS", "SYSFS", "TMPFS", "PRINTK")
# By the option that selects it: architecture, image, console driver.
_TREE_LAYOUTS = {
    "CONFIG_X86_64": ("amd64", "arch/x86/boot/bzImage",
                      "SERIAL_8250_CONSOLE"),
    "CONFIG_ARM64": ("arm64", "arch/arm64/boot/Image",
                     "SERIAL_AMBA_PL011_CONSOLE"),
}
# Most of a kernel package drives hardware that no guest has. vgem needs none.
_UNUSED_MODULES = ("sound", "drivers/gpu/drm/[!v]*/*", "drivers/iio",
                   "drivers/media", "drivers/infiniband", "drivers/net/*/*",
                   "drivers/scsi", "drivers/staging", "drivers/usb")


def _load_order(config: dict[str, str], modules: list[Path]) -> list[Path]:
    """List the boot drivers that are modules, each after what it needs."""
    by_name = {path.name.split(".")[0].replace("-", "_"): path
               for path in modules}
    order: list[Path] = []

    def add(name: str) -> None:
        path = by_name.get(name.replace("-", "_"))
        if not path or not path.exists():
            raise Failure(f"the kernel's module {name} is not built; "
                          "run make modules in its tree")
        if path not in order:
            needs = run("modinfo", "-F", "depends", path)
            for needed in re.findall(r"[\w-]+", needs):
                add(needed)
            order.append(path)

    for option, name in _BOOT_DRIVERS.items():
        if config[option] == "m":
            add(name)
    return order


def versioned_packages(archive: Archive, meta_package: str) -> set[str]:
    """Follow a meta-package down to the parts of today's kernel."""
    found = set()
    for name in archive.dependencies(meta_package):
        if re.match(r"linux-(image|binary|modules|headers|kbuild|base)-\d",
                    name):
            found |= {name} | versioned_packages(archive, name)
    return found


def _relocate_headers(headers: Path, final_home: Path) -> None:
    makefile = headers / "Makefile"
    makefile.write_text(makefile.read_text().replace(
        "/usr/src/", f"{final_home}/usr/src/"))
    # Given a vmlinux, kbuild wants pahole, for BTF that we do without.
    (headers / "vmlinux").unlink(missing_ok=True)


def _install(archive: Archive, meta_package: str, home: Path) -> None:
    packages = (versioned_packages(archive, meta_package.format("image")) |
                versioned_packages(archive, meta_package.format("headers")))
    # kbuild's own tools run on the host, whatever the guest is.
    tools = {name for name in packages if name.startswith("linux-kbuild")}
    files = (archive.fetch(sorted(packages - tools)) +
             Archive(archive.suite, "amd64").fetch(sorted(tools)))
    (home / "usr/lib").mkdir(parents=True)
    (home / "lib").symlink_to("usr/lib")
    unpack(files, home, [f"--exclude=*/modules/*/kernel/{unused}"
                         for unused in _UNUSED_MODULES])

    modules, = (home / "usr/lib/modules").iterdir()
    run("depmod", "-b", home, modules.name)
    headers = home / f"usr/src/linux-headers-{modules.name}"
    _relocate_headers(headers, cache.final_name(home))
    (home / "headers").symlink_to(headers.relative_to(home))
    image = modules / "vmlinuz"
    if not image.exists():
        image = home / f"boot/vmlinuz-{modules.name}"
    (home / "image").symlink_to(image.relative_to(home))

    # Decompressing here spares the emulated CPU from it at every boot.
    (home / "boot-modules").mkdir()
    config = source.read_config(headers / ".config")
    order = _load_order(config, list(modules.glob("kernel/**/*.ko*")))
    for position, module in enumerate(order):
        copy = home / f"boot-modules/{position:02}-{module.name}"
        copy.write_bytes(module.read_bytes())
        if copy.suffix == ".xz":
            run("xz", "-d", copy)


def _packaged(name: str) -> Kernel:
    archive, meta_package = _PACKAGED[name]
    home = cache.entry("kernels", name,
                       (archive, meta_package, _BOOT_DRIVERS, _UNUSED_MODULES),
                       lambda home: _install(archive, meta_package, home))
    return Kernel(name, archive.architecture, archive.suite, home / "image",
                  (home / "headers").resolve(),
                  tuple(sorted((home / "boot-modules").iterdir())),
                  home / "usr/lib/modules")


def _from_tree(name: str, tree: Path) -> Kernel:
    if not (tree / ".config").is_file():
        raise Failure(f"--kernel {name}: expected one of {', '.join(NAMES)}, "
                      "or a built kernel tree with its .config")
    config = source.read_config(tree / ".config")
    layouts = [layout for option, layout in _TREE_LAYOUTS.items()
               if option in config]
    if not layouts:
        raise Failure(f"{tree} is configured for neither x86-64 nor arm64")
    architecture, image, console = layouts[0]
    missing = [f"CONFIG_{option}" for option in (*_BUILT_IN, console)
               if config.get(f"CONFIG_{option}") != "y"]
    missing += [option for option in ("CONFIG_MODULES", *_BOOT_DRIVERS)
                if option not in config]
    if missing:
        raise Failure(f"{tree} cannot serve as a guest; enable "
                      f"{', '.join(missing)} and rebuild it")
    for product in image, "modules.order":
        if not (tree / product).exists():
            raise Failure(f"{tree} has no {product}; run make there")
    modules = [(tree / line).with_suffix(".ko") for line in
               (tree / "modules.order").read_text().split()]
    return Kernel(name, architecture, "bookworm", tree / image, tree,
                  tuple(_load_order(config, modules)))


def find(name: str) -> Kernel:
    """Return the kernel that --kernel names, preparing it if need be."""
    if name in _PACKAGED:
        return _packaged(name)
    if name in source.FLAVOURS:
        return _from_tree(name, source.built_tree(name))
    return _from_tree(name, Path(name).resolve())
