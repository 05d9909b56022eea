# SPDX-License-Identifier: GPL-2.0-or-later
# Lists where each number in a source tree occurs.
use strict;
use warnings;
use File::Find;

my %places;
find(sub {
	return unless -f;
	open my $file, '<', $_ or die "$_: $!";
	while (my $line = <$file>) {
		push @{$places{$1}}, "$File::Find::name:$." if $line =~ /= (\d{3,})/;
	}
}, 'tree');
print "$_ @{$places{$_}}\n" for sort keys %places;
