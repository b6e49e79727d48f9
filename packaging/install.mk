# SPDX-License-Identifier: GPL-2.0
# The top Makefile's rules for installing. See Documentation/installing.rst.

PREFIX ?= /usr/local
RST2MAN ?= $(shell command -v rst2man || command -v rst2man.py)

VERSION := $(shell sed -n 's/.* SCHEDFLOW_VERSION "\(.*\)"/\1/p' userspace/util/version.h)
TO := $(DESTDIR)$(PREFIX)
# Neither DKMS nor modprobe knows of a prefix.
DKMS_TO := $(DESTDIR)/usr/src/schedflow-$(VERSION)
MODULES_TO := $(DESTDIR)/lib/modules

MAN_PAGES := $(patsubst Documentation/%.rst,%.1,\
	$(wildcard Documentation/schedflow*.rst))

.PHONY: man install install-command install-module install-dkms uninstall deb

man: $(addprefix $(BUILD)/man/,$(MAN_PAGES))

# Only Sphinx knows :doc:.
$(BUILD)/man/%.1: Documentation/%.rst
	@test -n '$(RST2MAN)' || { \
		echo 'rst2man is missing: install it (Debian: python3-docutils)' >&2; \
		exit 1; }
	@mkdir -p $(@D)
	sed -E -e 's/:doc:`(schedflow[a-z-]*)`/**\1**\\(1)/g' \
		-e 's/:doc:`([a-z-]*)`/*\1.rst*/g' $< | $(RST2MAN) --strict >$@.new
	@mv $@.new $@

install: install-command install-module

install-command: command man
	install -Dm755 -t '$(TO)/bin' $(OUTPUT)/schedflow
	install -Dm644 -t '$(TO)/lib/schedflow' $(OUTPUT)/fifo.bpf.o
	install -Dm644 -t '$(TO)/include/schedflow' kmod/include/uapi/schedflow/*.h
	install -Dm644 -t '$(TO)/share/man/man1' $(addprefix $(BUILD)/man/,$(MAN_PAGES))
	install -Dm644 packaging/completion.bash \
		'$(TO)/share/bash-completion/completions/schedflow'
	install -Dm644 -t '$(TO)/share/doc/schedflow' Documentation/*.rst
	install -Dm644 -t '$(TO)/share/doc/schedflow/examples' examples/*

install-module: module
	PATH="$$PATH:/usr/sbin:/sbin" && \
	magic=$$(modinfo -F vermagic $(OUTPUT)/schedflow.ko) && \
	install -Dm644 -t '$(MODULES_TO)'/"$${magic%% *}/updates" $(OUTPUT)/schedflow.ko && \
	$(if $(DESTDIR),true,depmod "$${magic%% *}")

install-dkms:
	@for file in $(MODULE_SOURCES); do \
		install -Dm644 $$file '$(DKMS_TO)'/$$file || exit; done
	sed 's/@VERSION@/$(VERSION)/' packaging/dkms.conf >'$(DKMS_TO)/dkms.conf'
	@chmod 644 '$(DKMS_TO)/dkms.conf'
	$(if $(DESTDIR),,dkms install schedflow/$(VERSION))

uninstall:
	rm -f '$(TO)/bin/schedflow' '$(TO)/share/bash-completion/completions/schedflow'
	rm -f $(foreach page,$(MAN_PAGES),'$(TO)/share/man/man1/$(page)')
	rm -rf '$(TO)/lib/schedflow' '$(TO)/include/schedflow' '$(TO)/share/doc/schedflow'
	$(if $(DESTDIR),,[ ! -d /var/lib/dkms/schedflow/$(VERSION) ] || \
		dkms remove schedflow/$(VERSION) --all)
	rm -rf '$(DKMS_TO)'
	for file in '$(MODULES_TO)'/*/updates/schedflow.ko; do \
		[ -e "$$file" ] || continue; \
		rm "$$file" && \
		$(if $(DESTDIR),true,depmod "$$(basename "$${file%/updates/*}")") || exit; \
	done

deb:
	rm -rf $(BUILD)/deb
	$(MAKE) $(if $(O),O=$(O)) DESTDIR=$(BUILD)/deb/debian/schedflow PREFIX=/usr \
		install-command install-dkms
	packaging/make-deb $(BUILD)/deb $(VERSION) $(OUTPUT)
